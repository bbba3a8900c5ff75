"""The regrets suite: a search among generated queries for those that topn plans badly."""
