# frozen_string_literal: true

module Puppet
  module Util
    # Turns the lines of a file into records, which are Hashes, and back.
    module FileParsing
      # One kind of line: text that is kept as it is, or a record with fields.
      class FileRecord
        include Util

        RECORD_DEFAULTS = { absent: '', separator: /\s+/, joiner: ' ', optional: [], rollup: true }.freeze

        attr_accessor :name, :absent, :joiner, :separator, :match, :rollup, :rts, :block_eval
        attr_reader :type, :fields, :optional

        %i[post_parse pre_gen to_line].each do |hook|
          define_method("#{hook}=") { |code| define_singleton_method(hook, &code) }
        end

        # A block is the method that block_eval names: by default process, which parses a line.
        def initialize(type, options = {}, &block)
          @type = type.to_sym
          given = options.select { |_, value| value }
          (text? ? given : RECORD_DEFAULTS.merge(given)).each { |option, value| send("#{option}=", value) }
          return unless block

          @block_eval == :instance ? instance_eval(&block) : define_singleton_method(@block_eval || :process, &block)
        end

        def fields=(names)
          @fields = names.map(&:to_sym)
          reserved = @fields & %i[record_type target on_disk]
          raise ArgumentError, "Cannot have fields named #{reserved.first}" if reserved.any?
        end

        def optional=(names)
          @optional = names.map(&:to_sym)
        end

        def text?
          @type == :text
        end

        def join(record)
          fields.map do |field|
            next record[field].to_s unless [nil, :absent, [:absent]].include?(record[field])

            optional.include?(field) ? absent : raise(ArgumentError, "Field '#{field}' is required")
          end.join(joiner)
        end

        # Gives the fields of a line, or nil if it is not of this kind.
        def read_fields(line)
          return process(line.dup) if respond_to?(:process)

          values = match ? match.match(line)&.captures : split_fields(line)
          values && fields.zip(values).to_h { |field, value| [field, value == absent ? :absent : value] }
        end

        private

        # What is left over belongs to the last field.
        def split_fields(line)
          values = line.split(separator == ' ' ? / / : separator)
          kept = Array.new(fields.size) { values.shift || absent }
          kept[-1] = [kept.last, *values].join(joiner) if rollup && values.any?
          kept
        end
      end

      attr_writer :line_separator, :trailing_separator

      def record_line(name, options, &block)
        raise ArgumentError, 'Must include a list of fields' unless options.key?(:fields)

        add_line_kind(FileRecord.new(:record, options.merge(name: name.to_sym), &block))
      end

      def text_line(name, options, &block)
        raise ArgumentError, 'You must provide a :match regex for text lines' unless options.key?(:match)

        add_line_kind(FileRecord.new(:text, options.merge(name: name.to_sym), &block))
      end

      def records?
        !line_kinds.empty?
      end

      def clear_records
        line_kinds.clear
      end

      def fields(kind)
        record_type(kind)&.fields&.dup
      end

      def valid_attr?(kind, attribute)
        attribute.to_sym == :ensure || fields(kind)&.include?(attribute.to_sym) || false
      end

      def line_separator
        @line_separator || "\n"
      end

      def trailing_separator
        @trailing_separator != false
      end

      def lines(text)
        text.split(line_separator)
      end

      def parse(text)
        lines(text).each_with_index.map do |line, index|
          parse_line(line) or raise ResourceError.new("Could not parse line #{line.inspect}", nil, index + 1)
        end
      end

      # The first kind of line that fits takes it.
      def parse_line(line)
        raise DevError, 'No record types defined; cannot parse lines' unless records?

        line_kinds.each_value do |kind|
          record = send("handle_#{kind.type}_line", line, kind) or next
          kind.post_parse(record) if kind.respond_to?(:post_parse)
          return record
        end
        nil
      end

      def handle_text_line(line, kind)
        { record_type: kind.name, line: line } if line =~ kind.match
      end

      def handle_record_line(line, kind)
        record = kind.read_fields(line) or return
        raise DevError, "Process record type #{kind.name} returned non-hash" unless record.is_a?(Hash)

        record.update(record_type: kind.name)
      end

      def to_file(records)
        records.map { |record| to_line(record) }.join(line_separator) + (trailing_separator ? line_separator : '')
      end

      def to_line(record)
        kind = record_type(record[:record_type])
        raise ArgumentError, "Invalid record type #{record[:record_type].inspect}" unless kind

        kind.pre_gen(record = record.dup) if kind.respond_to?(:pre_gen)
        return record[:line] if kind.text?

        kind.respond_to?(:to_line) ? kind.to_line(record) : trim_line(kind.join(record), kind.rts)
      end

      private

      def line_kinds
        @line_kinds ||= {}
      end

      def record_type(name)
        line_kinds[name.to_sym]
      end

      def add_line_kind(kind)
        raise ArgumentError, "Line type #{kind.name} is already defined" if line_kinds.key?(kind.name)

        line_kinds[kind.name] = kind
      end

      def trim_line(line, trailing)
        return line unless trailing

        line.sub(trailing == true ? /\s+$/ : trailing, '')
      end
    end
  end
end
