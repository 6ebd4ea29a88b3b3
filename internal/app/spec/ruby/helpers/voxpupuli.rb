# frozen_string_literal: true

require 'puppetlabs_spec_helper/module_spec_helper'
require 'voxpupuli/test/facts'

RSpec.configure do |c|
  c.strict_variables = true
  c.facter_implementation = :rspec
  c.after(:suite) { RSpec::Puppet::Coverage.report! }
end
