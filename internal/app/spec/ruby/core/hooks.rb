# frozen_string_literal: true

module RSpec
  module Core
    # The hooks of a group, or of the configuration.
    module Hooks
      Hook = Struct.new(:conditions, :block)
      SCOPES = { each: :example, example: :example, all: :context, context: :context, suite: :suite }.freeze

      def before(*arguments, &block)
        add_hook(:before, :push, arguments, block)
      end
      alias append_before before

      def prepend_before(*arguments, &block)
        add_hook(:before, :unshift, arguments, block)
      end

      def after(*arguments, &block)
        add_hook(:after, :unshift, arguments, block)
      end
      alias prepend_after after

      def append_after(*arguments, &block)
        add_hook(:after, :push, arguments, block)
      end

      def around(*arguments, &block)
        add_hook(:around, :push, arguments, block)
      end

      # The blocks that apply, in the order in which they run.
      def hooks_for(position, scope, metadata)
        hooks = @hooks&.dig(position, scope) || []
        hooks.select { |hook| Filter.all?(hook.conditions, metadata) }.map(&:block)
      end

      private

      def add_hook(position, placing, arguments, block)
        scope = SCOPES.key?(arguments.first) ? SCOPES[arguments.shift] : :example
        @hooks ||= { before: {}, after: {}, around: {} }
        (@hooks[position][scope] ||= []).send(placing, Hook.new(Filter.extract!(arguments), block))
      end
    end
  end
end
