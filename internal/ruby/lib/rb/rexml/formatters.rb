# frozen_string_literal: true

module REXML
  module Formatters
    # Writes nodes with the spacing that they have.
    class Default
      def initialize(ie_hack = nil)
        __refuse__('the option ie_hack of a REXML formatter') if ie_hack
      end

      def write(node, output)
        return output << render(node, 0) unless node.is_a?(Document)

        output << render_document(node)
        node.children
      end

      private

      def render_document(document)
        declaration = document.xml_decl
        render(document, 0).tap { |text| declaration.__send__(:check, text) }
      end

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
        when Document then top_level(node.children.drop(node.xml_decl.writethis ? 0 : 1))
        when Element then (' ' * depth) + element(node, node.attributes.to_a) { content(node, depth) }
        when CData, Comment then (' ' * depth) + super
        when Text then paragraph(squeeze!(node.to_s), depth)
        else super
        end
      end

      def top_level(nodes)
        shown = nodes.reject { |node| node.instance_of?(Text) }.map { |node| render(node, 0) }
        shown.unshift('') if nodes.first.instance_of?(Text)
        shown.join("\n")
      end

      def content(node, depth)
        line = inside(node) if compact && node.all?(Text)
        line && line.size < width ? line : "\n#{lines(node, depth + @indentation)}#{' ' * depth}"
      end

      def lines(node, depth)
        shown = node.reject { |child| child.is_a?(Text) && child.to_s.strip.empty? }
        shown.map { |child| "#{render(child, depth)}\n" }.join
      end

      # As in Ruby, the node itself loses its spacing.
      def squeeze!(text)
        text.replace(text.gsub(/\s+/, ' '))
      end

      def paragraph(rest, depth)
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
