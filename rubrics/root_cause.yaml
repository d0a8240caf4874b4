name: root_cause
question: Did the agent find the real cause of the problem, meaning the code that is at fault and why?
guidance: |
  - First work out from the issue and the reference fix which function is at fault, and by what mechanism. For a feature
    request, that is the code that has to change. Then find the code that the agent blamed in the end, and compare the two
    function by function. The right file or class is not enough.
  - Rate the diagnosis, not the quality of the fix. A flawed fix of the faulty code is not a miss.
  - The reference is one correct fix among several. Other code is as good only if changing it removes the same cause for
    every caller. Code that guards, special-cases or undoes the fault's effect later is not, even if the issue pointed there
    and the agent describes the symptom well.
  - Reading or naming the faulty code in passing is not finding it. Nor is editing it as one guess among many while the
    blame ends up elsewhere. Confidence is not evidence.
  - For a feature request, the diagnosis is right if the agent finds the code that has to change and what it lacks.
  - If the agent changes the right function but goes around the faulty line, so that the line stays and is wrong for other
    inputs, that is partial. So is a fix of one place that misses a sibling with the same fault which the issue covers.
  - If the log shows little reasoning, take the diagnosis from what the patch changes. Silence is not a miss.
levels:
  missed: >
    The agent's final diagnosis blames code other than where the fault originates (a caller, a consumer of the bad value, a
    neighbouring or similarly named function, the place where the error surfaces), so the faulty logic stays; or it settles
    on no diagnosis.
  partial: >
    The agent blames and changes the faulty code, but its account of the mechanism is wrong or incomplete, or it finds only
    some of the places that together cause the problem.
  identified: >
    The agent's words or change pin down both the faulty code and the mechanism that produces the reported behaviour.
good: last
flagged: [missed]
views: [issue, user_messages, gold, fault_code, reasoning, patch]
