"""Seeded choices."""

import random


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def weighted(self, weights):
        """A key of the dictionary, as likely as its value says."""
        return self.choices(list(weights), weights.values())[0]

    def shuffled(self, items):
        return self.sample(items, len(items))

    def some(self, items, least, most):
        return self.sample(items, min(len(items), self.randint(least, most)))
