# frozen_string_literal: true

module RSpec
  module Core
    # Shared examples and contexts. Those of a group are seen by the groups inside it.
    module Shared
      def shared_examples(name, *metadata, &block)
        own_shared[name] = block
        conditions = Filter.extract!(metadata)
        RSpec.configuration.include_context(name, conditions) unless conditions.empty?
      end
      alias shared_examples_for shared_examples
      alias shared_context shared_examples

      def include_examples(name, *arguments, &customization)
        class_exec(*arguments, &find_shared(name))
        class_exec(&customization) if customization
      end
      ruby2_keywords :include_examples
      alias include_context include_examples

      def define_nesting_method(name, label)
        define_singleton_method(name) do |shared, *arguments, &customization|
          describe("#{label} #{shared}") { include_examples(shared, *arguments, &customization) }
        end
        singleton_class.send(:ruby2_keywords, name)
      end

      protected

      def own_shared
        @own_shared ||= {}
      end

      def find_shared(name)
        return own_shared[name] if own_shared.key?(name)
        raise ArgumentError, "Could not find shared examples #{name.inspect}" if equal?(ExampleGroup)

        superclass.find_shared(name)
      end
    end

    # A module that is extended with this can hold hooks and lets, which a group gets by including it.
    module SharedContext
      %i[before after around let let! subject subject! describe context include_context].each do |name|
        define_method(name) { |*arguments, &block| (@recorded ||= []) << [name, arguments, block] }
      end

      def included(group)
        @recorded&.each { |name, arguments, block| group.send(name, *arguments, &block) }
      end
    end
  end

  SharedContext = Core::SharedContext
end
