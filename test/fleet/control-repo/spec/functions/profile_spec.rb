# frozen_string_literal: true

require 'spec_helper'

describe 'profile::size_in' do
  it { is_expected.to run.with_params('2g', 'm').and_return(2048) }
  it { is_expected.to run.with_params('2t').and_raise_error(ArgumentError, /Profile::Size/) }
end

describe 'profile::slug' do
  it { is_expected.to run.with_params('Shop.example.test').and_return('shop_example_test') }
end
