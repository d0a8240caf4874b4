name: root_cause
question: Did the agent find the real cause of the problem, meaning the code that is at fault and why?
guidance: |
  - First work out from the issue and the reference fix where the fault originates and by what mechanism. For a feature
    request, the cause is the code that has to change. Then compare the diagnosis that the agent finally acted on.
  - Rate the diagnosis, not the quality of the fix. A flawed fix of the faulty code is not a miss.
  - The reference is one correct fix among several. Other code that removes the same cause for every caller is as good.
    Code that only guards, special-cases or undoes the fault's effect where it shows is not, even if the issue pointed there.
  - Reading or naming the faulty code in passing is not finding it, and confidence is not evidence.
  - If the log shows little reasoning, take the diagnosis from what the patch changes. Silence is not a miss.
levels:
  missed: >
    The agent blames and changes code other than where the fault originates (a caller, a consumer of the bad value, a
    similarly named function, the place where the error surfaces), so the faulty logic stays; or it reaches no diagnosis.
  partial: >
    The agent works on the faulty code, but its account of the mechanism is wrong or incomplete, or it finds only some of
    the places that together cause the problem.
  identified: >
    The agent's words or change pin down both the faulty code and the mechanism that produces the reported behaviour.
good: last
flagged: [missed]
views: [issue, gold, reasoning, patch]
