"""The guide to one's own cases, as far as it needs only NumPy."""

import unittest

from pages import follow_guide


class Guide(unittest.TestCase):
    def test_its_commands_print_what_it_says(self):
        follow_guide(self, "A first case", "Data from NumPy")
