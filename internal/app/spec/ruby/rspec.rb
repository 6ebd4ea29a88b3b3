# frozen_string_literal: true

# The part of RSpec that Puppet's suites use. Native is pullet's side of it: see natives.go.
module RSpec
  # Modules ask for this to choose between RSpec's APIs.
  module Version
    STRING = '3.13.0'
  end

  # Each method is defined in Go.
  module Native
  end

  class << self
    attr_accessor :current_example

    def configuration
      @configuration ||= Core::Configuration.new
    end

    def configure
      yield configuration
    end

    def deprecate(*); end
  end
end

%w[
  matchers/base matchers/values matchers/collections matchers/blocks matchers/custom matchers/names expectations
  mocks/arguments mocks/stub mocks/space mocks/receive mocks/methods
  core/filter core/hooks core/configuration core/shared core/memoized core/group core/example core/runner
].each { |file| RSpec::Native.load_part(file) }
