# frozen_string_literal: true

module REXML
  class ParseException < RuntimeError; end
  class UndefinedNamespaceException < ParseException; end

  # Any part of a document.
  module Node
    def to_s
      (+'').tap { |text| Formatters::Default.new.write(self, text) }
    end

    def each_recursive(&block)
      elements.each do |element|
        yield element
        element.each_recursive(&block)
      end
      nil
    end
  end

  # A node that may have a parent.
  class Child
    include Node

    attr_accessor :parent

    def remove
      parent&.delete(self)
      self
    end

    def replace_with(other)
      parent.replace_child(self, other)
      self
    end

    def next_sibling
      parent && parent[parent.index(self) + 1]
    end
    alias next_sibling_node next_sibling

    def previous_sibling
      parent[parent.index(self) - 1] if parent&.index(self)&.positive?
    end
    alias previous_sibling_node previous_sibling

    def document
      parent&.document
    end
  end

  # A node that has children.
  class Parent < Child
    include Enumerable

    def initialize
      super
      @children = []
    end

    def add(child)
      insert_at(size, child)
    end
    alias push add
    alias << add

    def unshift(child)
      insert_at(0, child)
    end

    def insert_before(child, other)
      insert_beside(child, other, 0)
    end

    def insert_after(child, other)
      insert_beside(child, other, 1)
    end

    def replace_child(child, other)
      insert_before(child, other)
      delete(child)
      self
    end

    def delete(child)
      return unless index(child)

      child.parent = nil
      @children.delete_at(index(child))
    end

    def index(child)
      @children.index { |candidate| candidate.equal?(child) }
    end

    def each(&block)
      to_a.each(&block)
    end
    alias each_child each

    def [](position)
      @children[position]
    end

    def size
      @children.size
    end
    alias length size

    def to_a
      @children.dup
    end
    alias children to_a

    protected

    def insert_beside(child, other, offset)
      __refuse__('inserting beside a node that is not a child') unless child.is_a?(String) || index(child)
      child = XPath.first(self, child) if child.is_a?(String)
      __refuse__('moving a node among its siblings') if other.parent.equal?(child.parent)
      child.parent.insert_at(child.parent.index(child) + offset, other)
      self
    end

    def insert_at(position, child)
      child.remove unless child.parent.equal?(self)
      child.parent = self
      @children.insert(position, child)
      child
    end
  end

  # Text, which is kept as it was written.
  class Text < Child
    include Comparable

    ENTITIES = { '&amp;' => '&', '&lt;' => '<', '&gt;' => '>', '&quot;' => '"', '&apos;' => "'" }.freeze

    def self.normalize(text)
      text.to_s.gsub(/[&<>"']/, ENTITIES.invert)
    end

    def self.unnormalize(text)
      text.gsub(/\r\n?/, "\n").gsub(/&(?:#x(\h+)|#(\d+)|\w+);/) do |entity|
        code = Regexp.last_match(1)&.hex || Regexp.last_match(2)&.to_i
        code ? [code].pack('U') : ENTITIES.fetch(entity, entity)
      end
    end

    def initialize(text, respect_whitespace = nil, parent = nil, raw = nil)
      super()
      text = text.squeeze(" \n\t") unless respect_whitespace
      @source = (raw ? text : Text.normalize(text)).gsub(/\r\n?/, "\n")
      parent&.add(self)
    end

    def node_type
      :text
    end

    def to_s
      @source
    end

    def value
      Text.unnormalize(@source)
    end

    def value=(text)
      @source = Text.normalize(text)
    end

    def empty?
      @source.empty?
    end

    def <=>(other)
      to_s <=> other.to_s
    end

    def inspect
      to_s.inspect
    end
  end

  # Text in which nothing is escaped.
  class CData < Text
    def initialize(text, _whitespace = nil, parent = nil)
      super(text, true, parent, true)
    end

    alias value to_s

    def value=(text)
      @source = text
    end
  end

  # A comment.
  class Comment < Child
    attr_accessor :string
    alias to_s string

    def initialize(text, parent = nil)
      super()
      @string = text
      parent&.add(self)
    end

    def node_type
      :comment
    end
  end

  # A processing instruction.
  class Instruction < Child
    attr_accessor :target, :content

    def initialize(target, content = nil)
      super()
      @target = target
      @content = content&.strip
    end

    def node_type
      :processing_instruction
    end
  end

  # The declaration that starts a document.
  class XMLDecl < Child
    attr_accessor :version, :standalone
    attr_writer :encoding

    def initialize(version = '1.0', encoding = nil, standalone = nil)
      super()
      @version = version
      @encoding = encoding&.upcase
      @standalone = standalone
    end

    def encoding
      @encoding || 'UTF-8'
    end

    def node_type
      :xmldecl
    end

    def to_s
      fields = { version: version, encoding: @encoding, standalone: standalone }.compact
      "<?xml #{fields.map { |name, value| "#{name}='#{value}'" }.join(' ')}?>"
    end
  end

  # A document type that declares nothing of its own.
  class DocType < Child
    attr_reader :to_s

    def initialize(source)
      super()
      @to_s = source.split.join(' ')
    end

    def name
      to_s.split[1].chomp('>')
    end

    def node_type
      :doctype
    end
  end
end
