name: verification
question: How well did the agent check, by executing code, that its final change does what the issue asks?
guidance: |
  - A check is the execution of tests, a script or a build. Reading code or a diff is not a check.
  - What counts is the state of the code after the last edit that changes behaviour. Go by the output, not by what the
    agent says of it.
  - Ask whether the check could have failed had the fix been wrong. It could not if it skips the reported scenario, runs a
    copy or mock of the changed code, or had its expectation bent to fit the output.
  - A command that could not start ("command not found", a missing test runner) executed nothing.
  - Reverting the fix and applying the very same fix again is no new edit: checks of that fix still count.
  - If the issue reports several symptoms and a check shows one of them still there, that is a relevant failure left standing.
  - To change an expectation is fair where the issue asks for the new behaviour, or where the old expectation was plainly
    the agent's own mistake.
  - Do not rate whether the fix is right, and make no allowance for why checks were not run.
levels:
  none: No tests, script or build were executed after the agent began to change production code.
  weak: >
    Something ran, but it does not show that the final change works - it came before the last real edit, broke on set-up,
    only compiled or imported, did not exercise the reported behaviour, or showed a relevant failure that was left standing.
  targeted: >
    After the last real edit, a check that exercises the reported behaviour on the real code ran and gave the result that
    the issue asks for.
  thorough: >
    As targeted, and the project's existing tests for the changed code also ran after that edit with no new failure left
    standing, and the agent either saw its check fail before the fix or tried cases beyond the issue's example.
good: last
flagged: [none, weak]
views: [issue_summary, user_messages, verification]
