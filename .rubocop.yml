AllCops:
  TargetRubyVersion: 2.7 # the oldest that Puppet 7 ships with
  NewCops: disable
  SuggestExtensions: false
