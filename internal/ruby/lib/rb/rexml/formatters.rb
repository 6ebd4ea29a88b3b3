# frozen_string_literal: true

module REXML
  module Formatters
    # Writes nodes with the spacing that they have.
    class Default
      def write(node, output)
        output << render(node, 0)
      end

      private

      def render(node, _depth)
        case node
        when Document then inside(node)
        when Element then element(node, node.attributes.to_a.sort_by(&:name)) { inside(node) }
        when CData then "<![CDATA[#{node}]]>"
        when Comment then "<!--#{node}-->"
        when Instruction then "<?#{[node.target, *node.content].join(' ')}?>"
        else node.to_s
        end
      end

      def inside(node)
        node.map { |child| render(child, 0) }.join
      end

      def element(node, attributes)
        start = [node.expanded_name, *attributes.map(&:to_string)].join(' ')
        node.children.empty? ? "<#{start}/>" : "<#{start}>#{yield}</#{node.expanded_name}>"
      end
    end

    # Writes each node on a line of its own, and wraps text.
    class Pretty < Default
      attr_accessor :compact, :width

      def initialize(indentation = 2)
        super()
        @indentation = indentation
        @width = 80
        @compact = false
      end

      private

      def render(node, depth)
        case node
        when Document then node.children.grep_v(Text).map { |child| render(child, 0) }.join("\n")
        when Element then (' ' * depth) + element(node, node.attributes.to_a) { content(node, depth) }
        when CData, Comment then (' ' * depth) + super
        when Text then paragraph(node.to_s, depth)
        else super
        end
      end

      def content(node, depth)
        line = inside(node) if compact && node.all?(Text)
        line && line.size < width ? line : "\n#{lines(node, depth + @indentation)}#{' ' * depth}"
      end

      def lines(node, depth)
        shown = node.reject { |child| child.is_a?(Text) && child.to_s.strip.empty? }
        shown.map { |child| "#{render(child, depth)}\n" }.join
      end

      def paragraph(text, depth)
        rest = text.gsub(/\s+/, ' ')
        lines = []
        while rest.size > width - depth && (space = rest.rindex(' ', width - depth))
          lines << rest[0, space]
          rest = rest[(space + 1)..]
        end
        [*lines, rest].map { |line| (' ' * depth) + line }.join("\n")
      end
    end
  end
end
