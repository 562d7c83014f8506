"""Turns a recording into a scripted test."""
