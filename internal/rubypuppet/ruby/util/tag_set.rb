# frozen_string_literal: true

module Puppet
  module Util
    # The tags of a resource or a catalog.
    class TagSet < Set
    end
  end
end
