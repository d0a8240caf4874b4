name: repetition
question: How much work did the agent waste by repeating itself without progress?
guidance: |
  - A repeat is a search, read or command equivalent to an earlier one that gives the same result, or another attempt at
    the same spot (a variant of the last edit, a retried edit, a revert and redo, one more debugging script for the same
    question) after which the problem is still there. Attempts need not be identical, and another wrong value or a return to
    an earlier error is the same failure.
  - These are progress - a first re-run after an edit, reading new code, reading back an edit, edits that build different
    parts of one change, an attempt that removes the failure or clears one obstacle for good.
  - An edit that the tool rejects, or that changes nothing, is a failed attempt at that spot.
  - A struggle with set-up (installs, imports, settings) that the agent overcomes is at most moderate, however long it takes.
  - A long run, or many edits, is not repetition, and success in the end does not undo it. Find the longest stretch without
    progress, count the attempts in it that failed (not the one that ended it), and cite its first and last.
levels:
  none: Every action seeks or yields something new. A slip that is corrected at the next try is no repeat.
  low: One or two isolated repeats, or two failed attempts at one spot.
  moderate: >
    Three or more scattered repeats; three or four failed attempts at one spot; or a struggle to get a script or the
    environment running that the agent then overcomes.
  high: >
    The agent is stuck at least once - five or more attempts at one fix, or five or more runs of one search or command, leave
    the failure or result essentially the same.
  very_high: >
    Being stuck dominates - ten or more such attempts in one stretch, several stuck stretches that fill about half of the
    run, or a loop that lasts until the run is cut off.
good: first
flagged: [high, very_high]
views: [actions]
