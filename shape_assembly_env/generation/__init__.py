"""Targets, cuts and damage: a puzzle and, apart from it, its solution."""
