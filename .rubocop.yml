AllCops:
  TargetRubyVersion: 2.7 # the oldest that Puppet 7 ships with
  NewCops: disable
  SuggestExtensions: false

# Puppet's API dictates these to the Ruby that implements it: :true, is_to_s, has_feature, set_default.
Lint/BooleanSymbol:
  Exclude: [internal/rubypuppet/ruby/**/*]
Naming/PredicateName:
  Exclude: [internal/rubypuppet/ruby/**/*]
  # is_a? is the default. The others are names in RSpec's API.
  AllowedMethods: [is_a?, is_expected, have_attributes, have_received, have_unique_values_for_all]
Naming/AccessorMethodName:
  Exclude: [internal/rubypuppet/ruby/**/*]
