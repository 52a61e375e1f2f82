"""Firefox and WebKit behind the part of Playwright's interface that the pages' tests use.

Playwright drives only its own builds of those two. WebDriver drives the ones that people install.
"""
