"""Gives each test its own view of the project and the home folder, and keeps its writes apart."""
