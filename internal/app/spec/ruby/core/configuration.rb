# frozen_string_literal: true

module RSpec
  module Core
    # What RSpec.configure yields.
    class Configuration
      include Hooks

      # These change how RSpec reports or how strict it is, and no verdict.
      INERT = %i[
        backtrace_exclusion_patterns backtrace_inclusion_patterns backtrace_clean_patterns color color_mode tty
        default_formatter deprecation_stream example_status_persistence_file_path expose_dsl_globally fail_fast
        formatter full_backtrace order output_stream profile_examples raise_on_warning seed warnings
        shared_context_metadata_behavior silence_filter_announcements treat_symbols_as_metadata_keys_with_true_values
      ].freeze
      INERT_CALLS = %i[
        add_formatter disable_monkey_patching! filter_gems_from_backtrace raise_errors_for_deprecations!
      ].freeze

      # Stands for the settings of rspec-mocks and rspec-expectations, which are all of that kind.
      class Ignored
        def method_missing(*); end

        def respond_to_missing?(*)
          true
        end
      end

      attr_reader :inclusions, :exclusions, :optional_inclusions, :shared_by_metadata

      def initialize
        @settings = { backtrace_exclusion_patterns: [], backtrace_inclusion_patterns: [], seed: 0 }
        @mixins = []
        @derivations = []
        @shared_by_metadata = []
        @inclusions = {}
        @optional_inclusions = {}
        @exclusions = { if: ->(value) { !value }, unless: ->(value) { value } }
        [*INERT, :run_all_when_everything_filtered].each { |name| add_setting(name) }
      end

      INERT_CALLS.each { |name| define_method(name) { |*| nil } }

      def add_setting(name, options = {})
        @settings[name] = options[:default] if options.key?(:default)
        define_singleton_method(name) { @settings[name] }
        define_singleton_method(:"#{name}?") { @settings[name] ? true : false }
        define_singleton_method(:"#{name}=") { |value| @settings[name] = value }
      end

      def mock_with(framework)
        @mocks = framework
        yield Ignored.new if block_given?
      end
      alias mock_framework= mock_with

      def mock_framework
        Struct.new(:framework_name).new(@mocks || :rspec)
      end

      def expect_with(*)
        yield Ignored.new if block_given?
      end

      def reporter
        self
      end

      def message(text)
        Kernel.puts(text)
      end

      def filter_run_including(*conditions)
        @inclusions.merge!(Filter.extract!(conditions))
      end
      alias filter_run filter_run_including

      def filter_run_when_matching(*conditions)
        @optional_inclusions.merge!(Filter.extract!(conditions))
      end

      def filter_run_excluding(*conditions)
        @exclusions.merge!(Filter.extract!(conditions))
      end

      %i[include extend prepend].each do |how|
        define_method(how) { |mixin, *conditions| @mixins << [how, mixin, Filter.extract!(conditions)] }
      end

      def include_context(name, *conditions)
        @shared_by_metadata << [name, Filter.extract!(conditions)]
      end

      def define_derived_metadata(*conditions, &block)
        @derivations << [Filter.extract!(conditions), block]
      end

      def alias_example_to(name, *metadata)
        ExampleGroup.define_example_method(name, Filter.extract!(metadata))
      end

      def alias_it_behaves_like_to(name, label = '')
        ExampleGroup.define_nesting_method(name, label)
      end
      alias alias_it_should_behave_like_to alias_it_behaves_like_to

      def derive(metadata)
        @derivations.each { |conditions, block| block.call(metadata) if Filter.all?(conditions, metadata) }
      end

      # Gives a new group the modules and shared contexts that are meant for it.
      def equip(group)
        @mixins.each do |how, mixin, conditions|
          has_it = how == :extend ? group.is_a?(mixin) : group <= mixin
          group.send(how, mixin) if !has_it && Filter.all?(conditions, group.metadata)
        end
        @shared_by_metadata.each { |name, conditions| group.include_context(name) if group.first_to_meet?(conditions) }
      end
    end
  end
end
