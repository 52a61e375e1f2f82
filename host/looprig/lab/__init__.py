"""Several rigs on one page. Each runs in a process of its own, which outlives the page's."""
