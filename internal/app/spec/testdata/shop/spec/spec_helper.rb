# frozen_string_literal: true

RSpec.configure { |c| c.mock_with :rspec }

require 'puppetlabs_spec_helper/module_spec_helper'
require 'rspec-puppet-facts'

Object.include(RspecPuppetFacts)

RSpec.configure do |c|
  c.default_facts = { kernel: 'Linux' }
  c.filter_run_excluding(slow: true)
end
