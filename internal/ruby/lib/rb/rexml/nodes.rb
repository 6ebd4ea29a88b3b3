# frozen_string_literal: true

module REXML
  class ParseException < RuntimeError; end
  class UndefinedNamespaceException < ParseException; end

  # Any part of a document.
  module Node
    def to_s
      (+'').tap { |text| Formatters::Default.new.write(self, text) }
    end
  end

  # A node that may have a parent.
  class Child
    include Node

    attr_reader :parent

    def initialize
      @parent = nil
    end

    def parent=(other)
      @parent&.delete(self) unless @parent.equal?(other)
      @parent = other
    end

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
      @children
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
      return unless @children.reject! { |candidate| candidate.equal?(child) }

      child.parent = nil
      child
    end

    def index(child)
      @children.index { |candidate| candidate.equal?(child) } or __refuse__('the place of a node that is not a child')
    end

    def each(&block)
      @children.each(&block)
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
      child = child.is_a?(String) ? XPath.first(self, child) : self[index(child)]
      __refuse__('moving a node among its siblings') if other.parent.equal?(child.parent)
      child.parent.insert_at(child.parent.index(child) + offset, other)
      self
    end

    def insert_at(position, child)
      child.parent = self
      @children.insert(position, child)
      child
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

    def clone
      Comment.new(string)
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

    def clone
      Instruction.new(target, content)
    end

    def inspect
      "<?p-i #{target} ...?>"
    end
  end
end
