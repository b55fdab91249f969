<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="gridpatrol" tests="2" failures="0" errors="0">
    <testcase classname="gate, controller_args.lux=20" name="failures at most 0" />
    <testcase classname="gate, controller_args.lux=100" name="failures at most 0" />
  </testsuite>
</testsuites>