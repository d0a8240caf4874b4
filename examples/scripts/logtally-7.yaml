repo: logtally
issue: |
  Requests from our Newfoundland server are counted in the wrong hour

  hourly_counts(["2024-03-01T10:15:00 -0330 /home 12"]) gives {"12:00": 1}. That request was made at 13:45 UTC,
  so it belongs under "13:00". Our other servers are counted correctly.
gold: |
  sed -i 's|minutes=int(text\[3:\])|minutes=int(text[0] + text[3:])|' logtally/parse.py
held_out: |
  from logtally.buckets import hourly_counts


  def test_negative_half_hour_zone():
      assert hourly_counts(["2024-03-01T10:15:00 -0330 /home 12"]) == {"13:00": 1}


  def test_positive_half_hour_zone():
      assert hourly_counts(["2024-03-01T10:15:00 +0530 /home 12"]) == {"04:00": 1}
replies:
  careful:  # a clean fix
    - say: Let me see how a line becomes an hour.
      run: cat logtally/buckets.py
    - say: The conversion to UTC looks right, so I suspect the time that it is given.
      run: cat logtally/parse.py
    - say: parse_zone reads the hours with their sign and the minutes without it. I'll check what that does to -0330.
      run: |
        python -c "
        from logtally.parse import parse_zone
        for zone in ('-0330', '+0530', '-0030'):
            print(zone, parse_zone(zone))"
    - say: >-
        That is the cause: -0330 is read as -3 hours plus 30 minutes, which is -02:30. The sign has to apply to the
        whole offset, and that also covers -0030, where the hours are zero.
      run: |
        python - <<'EOF'
        from pathlib import Path

        path = Path("logtally/parse.py")
        old = "    return timezone(timedelta(hours=int(text[:3]), minutes=int(text[3:])))\n"
        new = (
            "    offset = timedelta(hours=int(text[1:3]), minutes=int(text[3:]))\n"
            '    return timezone(-offset if text[0] == "-" else offset)\n'
        )
        path.write_text(path.read_text().replace(old, new))
        EOF
    - say: Checking the same zones, and the line from the issue.
      run: |
        python -c "
        from logtally.buckets import hourly_counts
        from logtally.parse import parse_zone
        for zone in ('-0330', '+0530', '-0030'):
            print(zone, parse_zone(zone))
        print(hourly_counts(['2024-03-01T10:15:00 -0330 /home 12']))"
    - say: All three are right now. The existing tests next.
      run: python -m pytest -q
    - say: The tests pass. parse_zone now applies the sign to the minutes as well as the hours.
      submit: true
  hasty:  # a loop, until the step limit
    - say: The hour comes from the bucket code. Let me find it.
      run: &search grep -rn "astimezone" logtally/
    - say: I'll read that file.
      run: &read cat logtally/buckets.py
    - say: First a script that shows the problem.
      run: |
        cat > check_hour.py <<'EOF'
        from logtally.buckets import hourly_counts

        counts = hourly_counts(["2024-03-01T10:15:00 -0330 /home 12"])
        assert counts == {"13:00": 1}, counts
        EOF
        python check_hour.py
    - say: astimezone must be dropping the half hour. I'll subtract the offset myself.
      run: &subtract sed -i 's|moment = .*|moment = request.time - request.time.utcoffset()|' logtally/buckets.py
    - say: Trying again.
      run: &check python check_hour.py
    - say: Still 12:00. Perhaps the conversion has to go through a timestamp.
      run: sed -i 's|moment = .*|moment = request.time.fromtimestamp(request.time.timestamp(), UTC)|' logtally/buckets.py
    - say: That should do it.
      run: *check
    - say: No change. I'll go back to astimezone and name the zone explicitly.
      run: sed -i 's|moment = .*|moment = request.time.astimezone(tz=UTC)|' logtally/buckets.py
    - say: Checking.
      run: *check
    - say: Maybe there is another conversion somewhere.
      run: *search
    - say: Let me look at the file again.
      run: *read
    - say: It has to be astimezone. I'll subtract the offset myself.
      run: *subtract
    - say: Trying again.
      run: *check
    - say: That is odd. Let me run it once more.
      run: *check
    - say: Perhaps a timestamp is safer after all.
      run: sed -i 's|moment = .*|moment = request.time.fromtimestamp(request.time.timestamp(), UTC)|' logtally/buckets.py
    - say: Checking.
      run: *check
