"""The settings under which topn plans a query, as lists of NAME=VALUE."""

from topn_tools import FREE_PARALLELISM, NODES, forcing

ALL_NODES = tuple(NODES)
NODE_CHOICES = {
    ALL_NODES: 10,
    ("GroupLimit",): 3,
    ("GroupSkip",): 5,
    ("GroupSort",): 3,
    ("GroupAgg",): 2,
    ("GroupLimit", "GroupSort"): 1,
    ("GroupSort", "GroupAgg"): 2,
}
SCAN_SWITCHES = ("seqscan", "seqscan", "indexscan", "indexonlyscan", "bitmapscan")
OTHER_SWITCHES = (
    *("sort", "incremental_sort", "hashagg", "hashjoin", "mergejoin"),
    *("material", "memoize", "parallel_append", "gathermerge"),
)


def random_settings(dice, nodes, switches=SCAN_SWITCHES + OTHER_SWITCHES, switch_chance=0.25):
    mode, *settings = forcing(*nodes)
    settings.insert(0, mode if dice.chance(0.8) else "topn.enable=on")
    if dice.chance(0.5):
        settings.append(f"work_mem={dice.choice(('64kB', '64kB', '100kB', '256kB'))}")
        settings.append(f"hash_mem_multiplier={dice.choice((1, 2))}")
    if dice.chance(0.12):
        settings += [
            f"max_parallel_workers_per_gather={dice.choice((1, 2, 2, 3))}",
            f"max_parallel_workers={dice.choice((0, 1, 8, 8, 8, 8))}",
            f"parallel_leader_participation={dice.choice(('on', 'on', 'off'))}",
            *FREE_PARALLELISM,
        ]
    while dice.chance(switch_chance):
        settings.append(f"enable_{dice.choice(switches)}=off")
    if dice.chance(0.1):
        settings.append("enable_partitionwise_aggregate=on")
    if dice.chance(0.0005):
        settings += ["jit=on", "jit_above_cost=0"]
    if dice.chance(0.2):
        settings += [
            "auto_explain.log_analyze=on",
            f"auto_explain.log_verbose={dice.choice(('on', 'off'))}",
            f"auto_explain.log_format={dice.choice(('text', 'text', 'json', 'xml', 'yaml'))}",
        ]
    return settings


def tie_settings(dice):
    """Settings that leave every node allowed, and often change which index is read."""
    return random_settings(dice, ALL_NODES, SCAN_SWITCHES, 0.45)


def has(settings, name):
    return any(setting.startswith(f"{name}=") for setting in settings)


def without_topn(settings):
    return [*settings, "topn.enable=off"]
