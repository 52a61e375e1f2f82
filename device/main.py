"""Starts the looprig firmware when the board powers up."""

from rigfw.start import main

main()
