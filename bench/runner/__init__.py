"""Runs the jobs on the members and on YokeCL, and compares them."""
