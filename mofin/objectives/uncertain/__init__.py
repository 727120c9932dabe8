"""Objectives from models of uncertain returns."""
