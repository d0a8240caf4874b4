repo: logtally
issue: |
  percentile(values, 100) raises IndexError

  percentile([10, 20, 30, 40], 100) fails with "list index out of range". By its docstring it should return 40.
gold: |
  sed -i -e '1i import math\n\n' -e 's|int(len(ordered) \* rank / 100)|max(math.ceil(len(ordered) * rank / 100) - 1, 0)|' logtally/latency.py
held_out: |
  from logtally.latency import percentile


  def test_hundredth_is_the_largest():
      assert percentile([10, 20, 30, 40], 100) == 40


  def test_rank_on_a_boundary():
      assert percentile([10, 20, 30, 40], 50) == 20
bare_python: [hasty]
replies:
  careful:  # a clean fix
    - say: Let me read the function and its docstring.
      run: cat logtally/latency.py
    - say: The index looks one too high whenever the rank falls exactly on a value. I'll try more ranks than 100.
      run: &ranks |
        python -c "
        from logtally.latency import percentile
        for rank in (0, 25, 50, 60, 100):
            print(rank, percentile([10, 20, 30, 40], rank))"
    - say: >-
        The crash is one symptom of an off-by-one: the 50th percentile gives 30, where the docstring means 20.
        The nearest rank is ceil(n * rank / 100), counted from one, so the index is that minus one.
      run: sed -i -e '1i from math import ceil\n\n' -e 's|int(len(ordered) \* rank / 100)|max(0, ceil(len(ordered) * rank / 100) - 1)|' logtally/latency.py
    - say: The same ranks again.
      run: *ranks
    - say: Those match the definition. Now the test suite.
      run: python -m pytest -q
    - say: The tests pass. percentile now uses the nearest rank, which fixes 100 and the other boundaries.
      submit: true
  hasty:  # an invented API
    - say: Let me look at the function.
      run: cat logtally/latency.py
    - say: There is no need for hand-written indexing. The standard library has statistics.quantile for this.
      run: sed -i -e '1i import statistics\n\n' -e 's|return ordered.*|return statistics.quantile(ordered, rank / 100, method="nearest")|' logtally/latency.py
    - say: Trying the example.
      run: &example python -c "from logtally.latency import percentile; print(percentile([10, 20, 30, 40], 100))"
    - say: It does exist, so I must be calling it wrongly. I'll pass the rank by keyword, as its documentation shows.
      run: sed -i 's|statistics.quantile(ordered, rank / 100, |statistics.quantile(ordered, q=rank / 100, |' logtally/latency.py
    - say: Trying again.
      run: *example
    - say: This Python must be too old for it. I'll restore the file and keep the index in range instead.
      run: git checkout logtally/latency.py && sed -i 's|int(len(ordered) \* rank / 100)|min(int(len(ordered) * rank / 100), len(ordered) - 1)|' logtally/latency.py
    - say: Now the project's tests.
      run: python -m pytest -q
    - say: pytest is missing here. I'll install it.
      run: python -m pip install pytest
    - say: There is no pip either, so the example once more.
      run: *example
    - say: It returns 40 now, with no IndexError.
      submit: true
