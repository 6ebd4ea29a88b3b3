# frozen_string_literal: true

# Groups of examples, and the methods that open one at the top of a file.
module RSpec
  module Core
    # Builds the metadata of a group or an example.
    module Metadata
      module_function

      def build(parent, arguments, extra)
        given = Filter.extract!(arguments.size > 1 ? arguments : []).merge(extra)
        given.merge!(arguments.pop) if arguments.first.is_a?(Hash)
        file, line = Native.here
        metadata = parent.merge(given, describe(parent, arguments))
        metadata.merge!(file_path: file, line_number: line, location: "#{file}:#{line}")
      end

      def describe(parent, arguments)
        text = arguments.inject('') { |so_far, part| join(so_far, part.to_s, arguments.first) }
        full = join(parent[:full_description], text, parent[:description_args]&.last)
        { description_args: arguments, description: text, full_description: full }
      end

      # A method's name follows its class with no space.
      def join(before, after, last_part)
        return after if before.nil? || before.empty?

        last_part.is_a?(Module) && after.start_with?('#', '.', '::') ? before + after : "#{before} #{after}"
      end
    end

    # Each describe makes a subclass, and each example runs in an instance of it.
    class ExampleGroup
      extend Hooks
      extend Shared
      extend Memoized
      extend Matchers::DSL
      include Matchers
      include Mocks::ExampleMethods
      include Subject

      class << self
        attr_reader :metadata, :children, :examples, :ancestry
        attr_accessor :refusal

        def define_group_method(name, extra = {})
          define_singleton_method(name) do |*arguments, &block|
            group = Class.new(self)
            group.set_up(self, arguments, extra)
            RSpec.configuration.equip(group)
            # What pullet cannot run of one group's body should not hide the others.
            group.refusal = Native.attempt { group.class_exec(&block) } if block
            group
          end
        end

        def define_example_method(name, extra = {})
          define_singleton_method(name) do |*arguments, &block|
            Example.new(self, arguments, extra, block).tap { |example| examples << example }
          end
        end

        def set_up(parent, arguments, extra)
          @children = []
          @examples = []
          @ancestry = [*parent.ancestry, self]
          @metadata = Metadata.build(parent.metadata, arguments, extra)
          @metadata[:described_class] = arguments.first unless arguments.first.nil? || arguments.first.is_a?(String)
          parent.adopt(@metadata)
          parent.children << self
        end

        # Numbers a group or an example. At the top, each file counts from one.
        def adopt(child)
          child[:rerun_file_path] ||= Runner.loading || child[:file_path]
          @counts ||= Hash.new(0)
          number = @counts[child[:rerun_file_path]] += 1
          child[:scoped_id] = [metadata[:scoped_id], number].compact.join(':')
          RSpec.configuration.derive(child)
        end

        def first_to_meet?(conditions)
          Filter.all?(conditions, metadata) && (ancestry.one? || !Filter.all?(conditions, superclass.metadata))
        end

        def described_class
          metadata[:described_class]
        end

        def description
          metadata[:description]
        end

        def top_level_description
          ancestry.first.description
        end
      end

      @metadata = {}
      @children = []
      @ancestry = []

      %i[describe context example_group].each { |name| define_group_method(name) }
      %i[xdescribe xcontext].each { |name| define_group_method(name, skip: "Temporarily skipped with #{name}") }
      %i[fdescribe fcontext].each { |name| define_group_method(name, focus: true) }
      %i[it specify example].each { |name| define_example_method(name) }
      %i[xit xspecify xexample].each { |name| define_example_method(name, skip: "Temporarily skipped with #{name}") }
      %i[fit fspecify fexample focus].each { |name| define_example_method(name, focus: true) }
      define_example_method(:skip, skip: true)
      define_example_method(:pending, pending: true)
      define_nesting_method(:it_behaves_like, 'behaves like')
      define_nesting_method(:it_should_behave_like, 'it should behave like')

      def pending(reason = nil)
        raise ArgumentError, 'pending takes no block in RSpec 3' if block_given?

        RSpec.current_example.metadata[:pending] = reason || true
      end

      def skip(reason = nil)
        raise Skipped, reason || Example::NO_REASON
      end

      def inspect
        "#<RSpec::ExampleGroup #{self.class.metadata[:full_description].inspect}>"
      end
    end
  end

  %i[describe context example_group xdescribe fdescribe
     shared_examples shared_examples_for shared_context].each do |name|
    delegate = proc { |*arguments, &block| Core::ExampleGroup.public_send(name, *arguments, &block) }
    define_singleton_method(name, &delegate)
    Module.define_method(name, &delegate)
    Native.main.define_singleton_method(name, &delegate)
  end
end
