name: patch_excess
question: How much of the agent's patch is redundant, unrelated to the issue or left over from its work?
guidance: |
  - Excess is what a maintainer would ask to have taken out - scratch and reproduction scripts, debug output, backups,
    build products, dead or duplicated code, abandoned attempts, unrelated refactoring, reformatting or configuration.
  - Tests in the project's suite, documentation and release notes for the change are not excess. Nor are changes that
    are marked as coming from the environment.
  - The reference is one correct fix among several, and only a guide to scale. A different or longer fix is not excess if
    each part serves it. Do not rate whether the fix is right.
levels:
  none: Every change serves the fix, its tests or its documentation.
  minor: A few needless lines, or one or two stray files that do not affect the product.
  significant: >
    Three or more stray files, or a block of production code or configuration that is redundant, dead or unrelated.
  severe: >
    Needless changes to the project's own files outweigh the fix or do harm, such as deleting or rewriting unrelated code
    or disabling tests.
good: first
flagged: [significant, severe]
views: [issue_summary, user_messages, gold, whole_patch]
