<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="gridpatrol" tests="1" failures="0" errors="0">
    <testcase classname="tower" name="no episode ends in an error" />
  </testsuite>
</testsuites>