# frozen_string_literal: true

module RSpec
  module Puppet
    # Which of a module's resources some example has looked at. Go keeps the count, for all workers.
    module Coverage
      class << self
        def report!(least = nil)
          Native.report_coverage(least.to_f)
        end

        def add_filter(type, title)
          Native.ignore_in_coverage("#{type}[#{title}]")
        end

        def add_filter_regex(type, pattern)
          patterns << [type.to_s.split('::').map(&:capitalize).join('::'), pattern]
        end

        def ignores?(type, title)
          patterns.any? { |ignored, pattern| ignored == type && pattern.match?(title) }
        end

        def cover!(_resource); end

        private

        def patterns
          @patterns ||= []
        end
      end
    end
  end
end

# Older helpers ask for the report in this way.
module Kernel
  def at_exit(&block)
    RSpec.configuration.append_after(:suite, &block)
  end
end
