# frozen_string_literal: true

module Puppet
  class Provider
    # Where a provider is to be preferred over others that are suitable.
    module Defaulting
      def defaultfor(conditions)
        (@defaults ||= []) << conditions
      end

      def notdefaultfor(conditions)
        (@notdefaults ||= []) << conditions
      end

      def default_match
        first_match(@defaults) unless first_match(@notdefaults)
      end

      def default?
        !default_match.nil?
      end

      # Each matching condition counts for more than any depth of inheritance.
      def specificity
        ((default_match || {}).size * 100) + ancestors.grep(Class).size
      end

      def fact_match(fact, wanted)
        actual = Facter.value(fact).to_s.downcase
        !actual.empty? && [wanted].flatten.any? do |value|
          value.is_a?(Regexp) ? value.match?(actual) : value.to_s.downcase == actual
        end
      end

      def feature_match(feature)
        Puppet.features.send("#{feature}?")
      end

      private

      def first_match(choices)
        choices&.find do |conditions|
          conditions.all? { |key, wanted| key == :feature ? feature_match(wanted) : fact_match(key, wanted) }
        end
      end
    end
  end
end
