# frozen_string_literal: true

module Puppet
  module Util
    # Reads INI files, as providers do to find their service's credentials.
    module IniConfig
      class IniParseError < Error; end

      # The settings under one heading.
      class Section
        attr_reader :name, :file

        def initialize(name, file)
          @name = name
          @file = file
          @values = {}
        end

        %i[[] []=].each { |method| define_method(method) { |*arguments| @values.send(method, *arguments) } }

        def entries
          @values.to_a
        end
      end

      # The sections of any number of files.
      class File
        def initialize
          @sections = {}
        end

        def read(path)
          raise IniParseError, "Cannot read nonexistent file #{path.inspect}" unless ::File.exist?(path)

          @section = @key = nil
          ::File.readlines(path, chomp: true).each_with_index do |line, index|
            take(line, path) or raise IniParseError, "Can't parse line #{index + 1} of #{path}"
          end
        end

        def get_section(name)
          @sections[name]
        end
        alias [] get_section

        def include?(name)
          @sections.key?(name)
        end

        def each_section(&block)
          @sections.each_value(&block)
        end

        %i[store add_section].each do |method|
          define_method(method) { |*| __refuse__("the method Puppet::Util::IniConfig::File##{method}") }
        end

        private

        # Reports whether the line means anything. One that is indented continues a value.
        def take(line, path)
          case line
          when /\A\s*\z/, /\A[#;]/, /\Arem\s/i then true
          when /\A\s/ then @key && (@section[@key] += "\n#{line}")
          when /\A\[([^\]]+)\]/ then open_section(Regexp.last_match(1), path)
          when /\A([^\s=]+)\s*=\s*(.*)/ then @section && (@section[@key = Regexp.last_match(1)] = Regexp.last_match(2))
          end
        end

        def open_section(name, path)
          raise IniParseError, "Section #{name.inspect} is already defined, cannot redefine" if include?(name)

          @key = nil
          @section = @sections[name] = Section.new(name, path)
        end
      end
      FileCollection = File

      # The sections of one file.
      class PhysicalFile
        def initialize(path, _options = {})
          @path = path
          @content = File.new
        end

        def read
          @content = File.new
          @content.read(@path)
        end

        def sections
          @content.enum_for(:each_section).to_a
        end

        def get_section(name)
          @content[name]
        end
      end
    end
  end
end
