<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="gridpatrol" tests="4" failures="2" errors="0">
    <testcase classname="gate, controller_args.lux=20" name="failures at most 0">
      <failure type="fail" message="failures is 2, and must be at most 0.">failures is 2, and must be at most 0.</failure>
    </testcase>
    <testcase classname="gate, controller_args.lux=100" name="failures at most 0" />
    <testcase classname="gate, controller_args.lux=20" name="no worse than the baseline">
      <failure type="undecided" message="0 of 2 succeed, against 2 in the baseline: 2 lost and 0 gained (p = 0.5 that it is so much worse by chance). So few pairs cannot show a regression.">0 of 2 succeed, against 2 in the baseline: 2 lost and 0 gained (p = 0.5 that it is so much worse by chance). So few pairs cannot show a regression.</failure>
    </testcase>
    <testcase classname="gate, controller_args.lux=100" name="no worse than the baseline" />
  </testsuite>
</testsuites>