"""Association rules, disjunctive rules and Alharbi's DRMUD."""
