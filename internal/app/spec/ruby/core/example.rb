# frozen_string_literal: true

module RSpec
  module Core
    # Raised by skip. It is no StandardError, so that a rescue in the example lets it pass.
    class Skipped < ScriptError; end

    # One example, and the running of it.
    class Example
      NO_REASON = 'No reason given'

      # What an around hook is given.
      Procsy = Struct.new(:example, :body) do
        def run
          body.call
        end
        alias_method :call, :run

        def to_proc
          body
        end

        def metadata
          example.metadata
        end
      end

      attr_reader :metadata, :example_group, :exception

      def initialize(group, arguments, extra, block)
        @example_group = group
        @block = block
        @metadata = Metadata.build(group.metadata, arguments, extra)
        @metadata[:example_group] = group.metadata
        @metadata[:skip] ||= 'Not yet implemented' unless block
        group.adopt(@metadata)
      end

      def id
        "#{metadata[:rerun_file_path]}[#{metadata[:scoped_id]}]"
      end

      %i[description full_description file_path location].each { |key| define_method(key) { metadata[key] } }

      # Gives the status, and the reason or the exception. inherited are the variables that before(:all) set.
      def run(inherited)
        return [:pending, reason(:skip)] if metadata[:skip]

        instance = example_group.new
        inherited.each { |name, value| instance.instance_variable_set(name, value) }
        refusal = Native.attempt { capture { run_around(instance, hooks(:around)) } }
        name_after_matcher(refusal)
        refusal ? [:not_run, refusal] : verdict
      ensure
        Runner.tidy
      end

      private

      def reason(key)
        metadata[key].is_a?(String) ? metadata[key] : NO_REASON
      end

      def verdict
        return [:pending, exception.message] if exception.is_a?(Skipped)
        return [:pending, 'around hook did not execute the example'] unless @started || exception
        return pending_verdict if metadata[:pending]

        exception ? [:failed, exception] : [:passed]
      end

      def pending_verdict
        return [:pending, reason(:pending)] if exception

        message = "Expected pending '#{reason(:pending)}' to fail. No error was raised."
        [:failed, Expectations::ExpectationNotMetError.new(message)]
      end

      def hooks(position)
        owners = [RSpec.configuration, *example_group.ancestry]
        owners.reverse! if position == :after
        owners.flat_map { |owner| owner.hooks_for(position, :example, metadata) }
      end

      def run_around(instance, arounds)
        return run_inside(instance) if arounds.empty?

        instance.instance_exec(Procsy.new(self, proc { run_around(instance, arounds.drop(1)) }), &arounds.first)
      end

      def run_inside(instance)
        @started = true
        capture do
          hooks(:before).each { |hook| instance.instance_exec(self, &hook) }
          instance.instance_exec(self, &@block)
        end
        hooks(:after).each { |hook| capture { instance.instance_exec(self, &hook) } }
        capture { Mocks.verify } unless exception
      end

      # Keeps the first thing that goes wrong.
      def capture
        raised = Native.rescue_all { yield } # rubocop:disable Style/ExplicitBlockArgument
        @exception = raised if @exception.nil?
      end

      def name_after_matcher(refusal)
        return unless description.empty?

        text = "example at #{location}"
        Native.attempt { Native.rescue_all { text = Expectations.last_description || text } } unless refusal
        metadata[:description] = text
        metadata[:full_description] += text
      end
    end
  end
end
