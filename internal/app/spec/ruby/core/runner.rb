# frozen_string_literal: true

module RSpec
  module Core
    # What Go calls: it loads files, lists the examples, and runs each by its number.
    module Runner
      # A group whose before(:all) has run: the variables that it set, or what went wrong.
      Entered = Struct.new(:group, :instance, :variables, :trouble)

      @entered = []
      @cleanups = []

      class << self
        attr_reader :loading

        def load_file(path)
          @loading = path
          Kernel.load(File.expand_path(path))
        ensure
          @loading = nil
        end

        # Gives, for each example that the filters leave, its id, its lines and its group's id.
        def select(inclusions, exclusions)
          @selected = Selection.new(inclusions, exclusions).of(all_in(ExampleGroup))
          @selected.map { |example| outline(example) }
        end

        def run(number)
          example = RSpec.current_example = @selected[number]
          enter(example.example_group.ancestry)
          status, detail = @entered.last.trouble || example.run(@entered.last.variables)
          [status.to_s, example.description, example.full_description, detail]
        end

        # Gives what the hooks raised.
        def run_suite_hooks(position)
          hooks = RSpec.configuration.hooks_for(position, :suite, {})
          hooks.filter_map { |hook| Native.rescue_all { ExampleGroup.new.instance_exec(&hook) } }
        end

        # Leaves the groups that are open, and gives what their after(:all) hooks have raised.
        def leave_all
          enter([])
          late_errors
        end

        def after_each_example(&block)
          @cleanups << block
        end

        # Runs even after a refusal, which skips the example's own hooks.
        def tidy
          Mocks.teardown
          Expectations.forget
          @cleanups.each(&:call)
        end

        private

        def late_errors
          @late_errors ||= []
        end

        # A group's own examples come before its groups. One that pullet could not read to its end counts as one more.
        def all_in(group)
          stand_in_for_refused(group) if group.refusal
          [*group.examples, *group.children.flat_map { |child| all_in(child) }]
        end

        def stand_in_for_refused(group)
          refusal = group.refusal
          example = group.example('(the rest of this group)') { Native.not_run(refusal) }
          example.metadata.merge!(group.metadata.slice(:file_path, :line_number, :location))
        end

        def outline(example)
          groups = example.example_group.ancestry.map(&:metadata)
          lines = [*groups, example.metadata].map { |metadata| [metadata[:file_path], metadata[:line_number]] }
          [example.id, example.full_description, groups.map { |metadata| metadata[:description] }, lines]
        end

        def enter(groups)
          leave(@entered.pop) until @entered.empty? || @entered.last.group.equal?(groups[@entered.size - 1])
          groups.drop(@entered.size).each { |group| @entered << open_group(group, @entered.last) }
        end

        def context_hooks(position, group)
          shared = group.ancestry.one? ? RSpec.configuration.hooks_for(position, :context, group.metadata) : []
          own = group.hooks_for(position, :context, group.metadata)
          position == :before ? shared + own : own + shared
        end

        def open_group(group, outer)
          entered = Entered.new(group, group.new, outer ? outer.variables : {}, outer&.trouble)
          hooks = context_hooks(:before, group)
          entered.variables.each { |name, value| entered.instance.instance_variable_set(name, value) }
          run_context_hooks(entered, hooks) unless hooks.empty? || entered.trouble || group.metadata[:skip]
          entered
        end

        def run_context_hooks(entered, hooks)
          instance = entered.instance
          trouble = trouble_in { hooks.each { |hook| instance.instance_exec(&hook) } }
          entered.trouble = trouble if trouble
          names = instance.instance_variables - [:@__memoized]
          entered.variables = names.to_h { |name| [name, instance.instance_variable_get(name)] }
        end

        # Gives the status and the reason or exception with which the block stopped, or nil if it ran to its end.
        def trouble_in(&block)
          raised = nil
          refusal = Native.attempt { raised = Native.rescue_all(&block) }
          return [:pending, raised.message] if raised.is_a?(Skipped)
          return [:failed, raised] if raised

          [:not_run, refusal] if refusal
        end

        def leave(entered)
          return if entered.trouble || entered.group.metadata[:skip]

          context_hooks(:after, entered.group).each do |hook|
            Native.attempt { late_errors << Native.rescue_all { entered.instance.instance_exec(&hook) } }
          end
          late_errors.compact!
        end
      end
    end

    # The tags of the command line and of the configuration.
    class Selection
      def initialize(inclusions, exclusions)
        settings = RSpec.configuration
        @inclusions = settings.inclusions.reject { |key, _| exclusions.key?(key) }.merge(inclusions)
        @exclusions = settings.exclusions.reject { |key, _| inclusions.key?(key) }.merge(exclusions)
        @optional = settings.optional_inclusions
        @all_if_none = settings.run_all_when_everything_filtered
      end

      def of(examples)
        allowed = examples.reject { |example| Filter.any?(@exclusions, example.metadata) }
        focused = meeting(@optional, allowed)
        allowed = focused unless focused.empty?
        return allowed if @inclusions.empty?

        included = meeting(@inclusions, allowed)
        included.empty? && @all_if_none ? allowed : included
      end

      private

      def meeting(conditions, examples)
        conditions.empty? ? [] : examples.select { |example| Filter.any?(conditions, example.metadata) }
      end
    end
  end
end
