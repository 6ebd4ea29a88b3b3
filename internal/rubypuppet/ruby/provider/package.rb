# frozen_string_literal: true

module Puppet
  class Provider
    # The base of package providers. A subclass has instances, and query for one that was not among those.
    class Package < Provider
      def self.prefetch(packages)
        instances.each { |found| packages[found.name]&.provider = found }
      end

      def properties
        @property_hash = query || {} if @property_hash.empty?
        @property_hash[:ensure] = self.class.feature?(:purgeable) ? :purged : :absent if @property_hash.empty?
        @property_hash.dup
      end

      def flush
        @property_hash.clear
      end

      def validate_source(_source)
        true
      end

      def join_options(options)
        options&.flat_map { |option| option.is_a?(Hash) ? option.sort.map { |pair| pair.join('=') } : option }
      end
    end
  end
end
