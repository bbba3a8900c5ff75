# Write skew.  One transaction reads the best rows and writes to the log; the other reads the log and
# changes the best rows.  One of them must fail, whether the change comes after the read, which takes
# predicate locks, or before it, when the reader meets a row version that it cannot see.

setup { CALL create_scores(); CREATE TABLE log (entry int); }
setup { VACUUM scores; }
teardown { DROP TABLE scores, log CASCADE; }

session reader
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step plans { SELECT plans_as_set('TABLE best') AND plans_as_set('TABLE first_keys') AND plans_as_set('TABLE last_rows') AS ok; }
step log { INSERT INTO log VALUES (1); }
step best { SELECT sum(id) FROM best; }
step keys { SELECT sum(pos) FROM first_keys; }
step last { SELECT sum(id) FROM last_rows; }
step group_plans { SELECT plans_as_set('TABLE ends', 'Skip Agg') AND plans_as_set('TABLE groups', 'Skip Agg') AS ok; }
step ends { SELECT sum(min), sum(max) FROM ends; }
step groups { SELECT sum(g) FROM groups; }
step picked { SELECT sum(min), sum(max) FROM picked; }
step done { COMMIT; }

session writer
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read_log { SELECT count(*) FROM log; }
step new_winner { INSERT INTO scores VALUES (30001, 30, 1, 'new'); }
step new_last { INSERT INTO scores VALUES (30900, 30, 900, 'new'); }
step group_before { INSERT INTO scores VALUES (1, 0, 1, 'new'); }
step group_between { INSERT INTO scores VALUES (35001, 35, 1, 'new'); }
step group_after { INSERT INTO scores VALUES (99001, 99, 1, 'new'); }
step group_null { INSERT INTO scores VALUES (2, NULL, 1, 'new'); }
step promote { UPDATE scores SET pos = 1 WHERE id = 30400; }
step edit_winner { UPDATE scores SET note = 'new' WHERE id = 30100; }
step drop_winner { DELETE FROM scores WHERE id = 30100; }
step commit { COMMIT; }

# Without the log there is no cycle, and both commit.
permutation plans best new_winner done commit

permutation read_log log best new_winner done commit
permutation read_log log best group_before done commit
permutation read_log log best group_between done commit
permutation read_log log best group_after done commit
permutation read_log log best group_null done commit
permutation read_log log best promote done commit
permutation read_log log best edit_winner done commit
permutation read_log log best drop_winner done commit
permutation read_log log keys new_winner done commit
permutation read_log log keys group_between done commit
permutation read_log log keys drop_winner done commit
permutation read_log log last new_last done commit
permutation read_log log last group_between done commit
permutation group_plans read_log log ends new_winner done commit
permutation read_log log ends new_last done commit
permutation read_log log ends drop_winner done commit
permutation read_log log ends group_after done commit
permutation read_log log groups group_between done commit
permutation read_log log groups group_null done commit
permutation read_log log picked new_last done commit
permutation read_log log picked group_between done commit

permutation read_log log new_winner best done commit
permutation read_log log group_between best done commit
permutation read_log log promote best done commit
permutation read_log log edit_winner best done commit
permutation read_log log drop_winner best done commit
permutation read_log log new_winner keys done commit
permutation read_log log new_last last done commit
permutation read_log log new_last ends done commit
permutation read_log log drop_winner ends done commit
permutation read_log log group_between groups done commit
permutation read_log log group_between picked done commit
