# frozen_string_literal: true

module Puppet
  class Property
    # Whether a resource exists. The provider is asked, or else the resource itself.
    class Ensure < Property
      @name = :ensure

      defaultto { :present if @resource.managed? }

      def self.defaultvalues
        { present: :create, absent: :destroy }.each do |state, action|
          newvalue(state) do
            (provider.respond_to?(action) ? provider : @resource).send(action)
            nil
          end
        end
      end

      def retrieve
        judge = [provider, @resource].find { |candidate| candidate.respond_to?(:exists?) }
        raise DevError, "No ability to determine if #{@resource.class.name} exists" unless judge

        judge.exists? ? :present : :absent
      end

      def change_to_s(current, wanted)
        return 'created' if current.nil? || current == :absent
        return 'removed' if wanted == :absent

        "#{name} changed #{is_to_s(current)} to #{should_to_s(wanted)}"
      end
    end

    # A property that is true or false, however that is spelled.
    class Boolean < Property
      def unsafe_munge(value)
        Coercion.boolean(value)
      end
    end

    # A set of words, which the provider reads and writes as one text. Another
    # attribute says whether the declared ones are all, or only the least.
    class List < Property
      def membership
        :membership
      end

      def delimiter
        ','
      end

      def inclusive?
        @resource[membership] == :inclusive
      end

      def retrieve
        current = provider&.send(name)
        return :absent if !current || current == :absent

        current.is_a?(Array) ? current : current.split(delimiter)
      end

      def should
        @should && dearrayify(inclusive? ? @should : add_should_with_current(@should, retrieve))
      end

      def add_should_with_current(wanted, current)
        wanted | (current.is_a?(Array) ? current : [])
      end

      def dearrayify(words)
        words.sort.join(delimiter)
      end

      def prepare_is_for_comparison(current)
        dearrayify(current == :absent ? [] : current)
      end

      def insync?(current)
        !current || prepare_is_for_comparison(current) == should
      end

      def is_to_s(current)
        current == :absent ? super : current.join(delimiter)
      end
    end

    # A List whose order counts.
    class OrderedList < List
      def dearrayify(words)
        words.join(delimiter)
      end
    end

    # Pairs, declared as a Hash or as "key=value" texts.
    class KeyValue < Property
      class << self
        attr_accessor :log_only_changed_or_new_keys
      end

      def membership
        :key_value_membership
      end

      def separator
        '='
      end

      def delimiter
        ';'
      end

      def inclusive?
        @resource[membership] == :inclusive
      end

      def unsafe_validate(value)
        return if value.is_a?(Hash)

        unless value.is_a?(String)
          raise ArgumentError,
                "The #{name} property must be specified as a hash or an array of key/value pairs (strings)!"
        end
        raise ArgumentError, "Key/value pairs must be separated by '#{separator}'" unless value[separator.to_s]
      end

      def unsafe_munge(value)
        value.is_a?(Hash) ? value.to_h { |key, item| [key.to_s.strip.to_sym, item.to_s] } : value
      end

      def retrieve
        provider&.send(name) || :absent
      end

      def hashify_should
        return @should.first if @should.first.is_a?(Hash)

        @should.to_h { |pair| pair.split(separator).values_at(0, 1) }.transform_keys { |key| key.strip.to_sym }
      end

      # A key that is to go has the value nil.
      def process_current_hash(current)
        return {} if current == :absent

        inclusive? ? current.transform_values { nil } : current
      end

      def should
        return unless @should

        kept = process_current_hash(retrieve)
        kept.merge(hashify_should).tap do |wanted|
          @changed_or_new_keys ||= (wanted.to_a - kept.to_a).map(&:first)
        end
      end

      def insync?(current)
        !current || current == should
      end

      def hash_to_key_value_s(pairs)
        pairs = pairs.slice(*@changed_or_new_keys) if self.class.log_only_changed_or_new_keys
        pairs.map { |pair| pair.join(separator) }.join(delimiter)
      end

      def is_to_s(pairs)
        hash_to_key_value_s(pairs)
      end

      def should_to_s(pairs)
        hash_to_key_value_s(pairs)
      end
    end
  end
end
