# frozen_string_literal: true

module Gem
  class LoadError < ::LoadError; end
  class MissingSpecError < LoadError; end

  # Code asks for a gem before it requires it. There are only those of Ruby and Puppet, with no descriptions.
  class Specification
    # These are not required by their own names.
    STOCK = %w[io-console io-nonblock io-wait net-http net-protocol concurrent-ruby fast_gettext locale multi_json
               puppet-resource_api racc scanf thor].freeze
    private_constant :STOCK

    class << self
      def find_all_by_name(name, *)
        stock?(name) ? __refuse__("the specification of the gem #{name}") : []
      end

      def find_by_name(name, *)
        find_all_by_name(name)
        raise MissingSpecError, "Could not find '#{name}'"
      end

      def method_missing(name, *)
        __refuse__("the method Gem::Specification.#{name}")
      end

      def respond_to_missing?(name, _private)
        method_missing(name)
      end

      private

      def stock?(name)
        STOCK.include?(name) || Pullet.library?(name)
      end
    end
  end
end
