AllCops:
  TargetRubyVersion: 2.7 # the oldest that Puppet 7 ships with
  NewCops: disable
  SuggestExtensions: false

# Puppet's API dictates these to the Ruby that implements it: :true, is_to_s, has_feature, set_default.
Lint/BooleanSymbol: &puppets-api
  Exclude: [internal/rubypuppet/ruby/**/*]
Naming/PredicateName: *puppets-api
Naming/AccessorMethodName: *puppets-api
