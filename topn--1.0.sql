\echo Use "CREATE EXTENSION topn" to load this file. \quit
