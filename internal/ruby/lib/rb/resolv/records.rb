# frozen_string_literal: true

class Resolv
  class DNS
    # A domain name.
    class Name
      def self.create(name)
        return name if name.is_a?(Name)
        raise ArgumentError, "cannot interpret as DNS name: #{name.inspect}" unless name.is_a?(String)

        new(name.split('.'), name.end_with?('.'))
      end

      def initialize(labels, absolute = true) # rubocop:disable Style/OptionalBooleanParameter -- as in Ruby
        @labels = labels
        @absolute = absolute
      end

      def absolute?
        @absolute
      end

      def length
        @labels.size
      end

      def to_s
        @labels.join('.')
      end

      def inspect
        "#<#{self.class}: #{self}#{'.' if absolute?}>"
      end

      def ==(other)
        other.is_a?(Name) && inspect.casecmp?(other.inspect)
      end
      alias eql? ==

      def hash
        inspect.downcase.hash
      end
    end

    # A record. Each kind has a class, in Resource::IN.
    class Resource
      attr_reader :ttl

      number = :to_i.to_proc
      name = Name.method(:create)
      kinds = {
        A: { address: IPv4.method(:create) }, AAAA: { address: IPv6.method(:create) },
        CNAME: { name: name }, NS: { name: name }, PTR: { name: name }, MX: { preference: number, exchange: name },
        SRV: { priority: number, weight: number, port: number, target: name }, TXT: {},
        SOA: { mname: name, rname: name, **%i[serial refresh retry expire minimum].to_h { |field| [field, number] } }
      }

      def self.read(ttl, texts)
        new(*self::FIELDS.values.zip(texts).map { |reader, text| reader.call(text) }).tap do |record|
          record.instance_variable_set(:@ttl, ttl)
          record.instance_variable_set(:@strings, texts) if self::FIELDS.empty?
        end
      end

      def initialize(*values)
        is_whole = self.class.const_defined?(:FIELDS) && values.size == self.class::FIELDS.size
        __refuse__('making a DNS record') unless is_whole
        self.class::FIELDS.each_key.zip(values) { |field, value| instance_variable_set("@#{field}", value) }
      end

      # The records of the Internet.
      module IN; end

      kinds.each do |type, fields|
        kind = IN.const_set(type, Class.new(self) { attr_reader(*fields.keys) })
        kind.const_set(:TYPE, type.to_s)
        kind.const_set(:FIELDS, fields)
        const_set(type, kind) unless %i[A AAAA SRV].include?(type)
      end

      IN::TXT.class_eval do
        def strings
          @strings.map { |text| text.gsub(/\\(\d{3}|.)/) { |code| code.size == 4 ? code[1..].to_i.chr : code[1] } }
        end

        def data
          strings.join
        end
      end
    end
  end
end
