AllCops:
  TargetRubyVersion: 2.7 # the oldest that Puppet 7 ships with
  NewCops: enable
  SuggestExtensions: false

Layout/LeadingCommentSpace:
  AllowRBSInlineAnnotation: true
