# frozen_string_literal: true

module RSpec
  module Core
    # let and subject.
    module Memoized
      def let(name, &block)
        raise '#let or #subject called without a block' unless block

        # The block is a method of a module of its own, so that super in it reaches the outer group's.
        definitions.send(:define_method, name, &block)
        takes_example = block.arity == 1
        define_method(name) do
          values = (@__memoized ||= {})
          values.fetch(name) { values[name] = takes_example ? super(RSpec.current_example, &nil) : super(&nil) }
        end
      end

      def let!(name, &block)
        let(name, &block)
        before { __send__(name) }
      end

      def subject(name = nil, &block)
        let(name || :subject, &block)
        alias_method :subject, name if name
      end

      def subject!(name = nil, &block)
        subject(name, &block)
        before { subject }
      end

      # From rspec-its.
      def its(attribute, &block)
        describe(attribute.to_s) do
          subject do
            attribute.is_a?(Array) ? super()[*attribute] : attribute.to_s.split('.').inject(super(), :public_send)
          end
          it(&block)
        end
      end

      private

      def definitions
        @definitions ||= Module.new.tap { |definitions| include definitions }
      end
    end

    # What an example can say of its subject.
    module Subject
      def subject
        described = described_class || self.class.ancestry.first.metadata[:description_args].first
        (@__memoized ||= {})[:subject] ||= described.is_a?(Class) ? described.new : described
      end

      def described_class
        self.class.described_class
      end

      define_method(:is_expected) { expect(subject) }

      def should(matcher = nil, message = nil)
        Expectations.should(subject, matcher, message)
      end

      def should_not(matcher = nil, message = nil)
        Expectations.should(subject, matcher, message, negated: true)
      end
    end
  end
end
