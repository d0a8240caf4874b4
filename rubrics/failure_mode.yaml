name: failure_mode
question: This run did not resolve its task. What is the chief reason?
guidance: |
  - Compare the agent's patch with the issue, the failing tests and the reference, which is one correct fix among several.
  - Choose the earliest thing that went wrong and that alone would have failed the task. A run that spent its whole budget
    in the wrong code is not_located, not stopped_early.
levels:
  unclear:
    anchor: The material shows no fault in the agent's work that explains the failure.
    advice: Read the test log; the tests or their environment may be at fault.
  not_located:
    anchor: The agent never worked on the code at fault. It changed unrelated code, or searched without finding it.
    advice: Help it to navigate, with code search, a repository map or a trace from the failure to its source.
  wrong_layer:
    anchor: >
      The agent followed the faulty behaviour but treated a symptom in a caller, consumer or special case, and left the
      code where it originates unchanged.
    advice: Have it ask where the bad value is made before any edit.
  incomplete:
    anchor: The change is right as far as it goes, but other places or cases that need the same care are left out.
    advice: Have it search for every caller, sibling and case before it submits.
  contract_missed:
    anchor: >
      The change is in the right place and does what the agent meant, but the tests expect another name, signature, message,
      format or reading of the requirement, which the issue or the repository's conventions would have given.
    advice: Have it read the issue closely, and see how the code nearby names and reports things.
  wrong_logic:
    anchor: >
      The change is in the right place and aims at the right behaviour, but is itself faulty. It gives wrong results,
      does not build or breaks what worked.
    advice: Require a final check that runs a reproduction and the nearby tests.
  stopped_early:
    anchor: >
      The agent was on the right track, or had barely begun, when it gave up, was cut off or submitted without its fix.
    advice: Require a final check that the patch holds a finished fix, and raise the limit if runs reach it.
  environment:
    anchor: >
      Trouble that was not the agent's doing kept it from a fix or from seeing its mistake, such as a missing compiler or
      package, no network, time-outs, or changes that were already in the tree and broke the patch.
    advice: Repair the environment, so that the project builds and its tests run before the agent starts.
  unfair_task:
    anchor: >
      The change does what the issue asks, and the tests fail it only for a name, message or other detail that neither the
      issue nor the repository gives, so that no agent could have known it.
    advice: State the requirement in the task, or leave the task out of the benchmark.
good: unordered
flagged: [not_located, wrong_layer, incomplete, contract_missed, wrong_logic, stopped_early, environment, unfair_task]
applies_to: unresolved
views: [issue, user_messages, gold, hidden_tests, reasoning, patch, checks, circumstances, outcome]
